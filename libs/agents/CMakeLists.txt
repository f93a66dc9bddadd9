oncelog_assets(step_rules StepRules ../steps/rules)
oncelog_library(oncelog_base oncelog_step_rules_assets re2::re2)
