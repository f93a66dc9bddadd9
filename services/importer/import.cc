namespace oncelog::importer {}
