// RUN: tuner-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{lr must be finite and not negative, got -5.0}}
module @optimizer_c1_negative_rate attributes {test.rule = #tuner.optimizer<sgd, lr = -0.5>} {}

// -----

// expected-error @below {{weight_decay must be finite and not negative, got INF}}
module @optimizer_c1_infinite_decay attributes {test.rule = #tuner.optimizer<sgd, weight_decay = 1.0e999>} {}

// -----

// expected-error @below {{beta2 must be below 1, got 1.0}}
module @optimizer_c2_beta_of_one attributes {test.rule = #tuner.optimizer<adam, beta2 = 1.0>} {}

// -----

// expected-error @below {{unknown or repeated setting 'beta1'; sgd has lr, weight_decay}}
module @setting_of_another_rule attributes {test.rule = #tuner.optimizer<sgd, beta1 = 0.5>} {}

// -----

// expected-error @below {{unknown or repeated setting 'lr'}}
module @repeated_setting attributes {test.rule = #tuner.optimizer<sgd, lr = 1, lr = 2>} {}

// -----

// expected-error @below {{expected a number}}
module @setting_is_no_number attributes {test.rule = #tuner.optimizer<sgd, lr = "high">} {}

// -----

// expected-error @below {{"tuner.stage" must be an i64 that is not negative, got -1}}
module @negative_stage attributes {tuner.stage = -1} {}

// -----

// expected-error @below {{"tuner.origin" must be an i64 that is not negative}}
module @origin_is_no_integer attributes {tuner.origin = 1.0} {}

// -----

// expected-error @below {{"tuner.role" must be a #tuner.role, got 1}}
module @role_is_a_number attributes {tuner.role = 1} {}

// -----

// expected-error @below {{"tuner.weights" must be a string}}
module @weights_are_no_path attributes {tuner.weights = 1} {}

// -----

// expected-error @below {{"tuner.format" must be a version number}}
module @format_is_no_number attributes {tuner.format = "1"} {}

// -----

// expected-error @below {{unknown attribute "tuner.stages"}}
module @misspelt_attribute attributes {tuner.stages = 1} {}

// -----

// expected-error @below {{a constant cannot start a stage}}
%0 = tuner.constant {tuner.stage = 1} dense<1.0> : tensor<f32>

// -----

// expected-error @below {{must be a dictionary}}
module attributes {tuner.device = "h100"} {}
