#include "catalog/checker.h"
namespace oncelog::catalog {
namespace {
struct None : Checkers {
  void Reload(const config::Config&) override {}
  std::unique_ptr<Checker> Make() override { return nullptr; }
};
}  // namespace
std::unique_ptr<Checkers> Checkers::Start(const runtime::Context&) { return std::make_unique<None>(); }
}  // namespace oncelog::catalog
