"""A broker as a company runs it: TLS, SCRAM, and no rights but those that are granted."""

from pathlib import Path

from confluent_kafka import admin

from harness.certificate import self_signed
from harness.kafka import Broker
from harness.ports import free_address

_RESOURCES = {"Topic": "TOPIC", "Group": "GROUP", "TransactionalId": "TRANSACTIONAL_ID"}
_OPERATIONS = {operation.name.replace("_", "").lower(): operation for operation in admin.AclOperation}


class SecureBroker(Broker):
    """oncelog gets `secure_address`. The test itself uses `cluster`, a plain listener with every right."""

    def __init__(self, folder: Path) -> None:
        self.secure_address = free_address()
        folder.mkdir(parents=True, exist_ok=True)
        tls = self_signed(folder)
        self.certificate = Path(tls["certificate"]).read_text()
        self._keystore = folder / "keystore.pem"
        self._keystore.write_text(Path(tls["key"]).read_text() + self.certificate)
        super().__init__(folder)

    def settings(self, port: int) -> list[str]:
        return [
            f"listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{port + 1},SECURE://{self.secure_address}",
            "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_SSL",
            "sasl.enabled.mechanisms=SCRAM-SHA-512",
            "listener.name.secure.scram-sha-512.sasl.jaas.config="
            "org.apache.kafka.common.security.scram.ScramLoginModule required;",
            "ssl.keystore.type=PEM",
            f"ssl.keystore.location={self._keystore}",
            "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users=User:ANONYMOUS",
        ]

    def add_user(self, name: str, password: str, check_report: str) -> None:
        """The user gets the ACLs that `oncelog check` has listed, and no others."""
        rights = [
            admin.AclBinding(
                admin.ResourceType[_RESOURCES[resource]],
                prefix,
                admin.ResourcePatternType.PREFIXED,
                f"User:{name}",
                "*",
                _OPERATIONS[operation.strip(",").lower()],
                admin.AclPermissionType.ALLOW,
            )
            for resource, prefix, *operations in _acl_rows(check_report)
            for operation in operations
        ]
        client = admin.AdminClient({"bootstrap.servers": self.cluster.address, "log_level": 0})
        for reply in client.create_acls(rights).values():
            reply.result()
        scram = admin.ScramCredentialInfo(admin.ScramMechanism.SCRAM_SHA_512, 4096)
        login = admin.UserScramCredentialUpsertion(name, scram, password.encode())
        client.alter_user_scram_credentials([login])[name].result()


def _acl_rows(check_report: str) -> list[list[str]]:
    table = check_report.partition("ACLs:\n")[2].partition("\n\n")[0]
    return [line.split() for line in table.splitlines()[1:]]
