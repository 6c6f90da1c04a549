// RUN: tuner-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{scale must be 1 or more, and finite in f32}}
module @c1_scale_below_one attributes {test.scaler = #tuner.loss_scaler<scale = 0.5>} {}

// -----

// expected-error @below {{scale must be 1 or more, and finite in f32}}
module @c1_scale_beyond_f32 attributes {test.scaler = #tuner.loss_scaler<scale = 1.0e39>} {}

// -----

// expected-error @below {{growth must be 1 or more, and finite in f32}}
module @c1_growth_below_one attributes {test.scaler = #tuner.loss_scaler<growth = 0.5>} {}

// -----

// expected-error @below {{backoff must be in (0, 1]}}
module @c2_backoff_of_zero attributes {test.scaler = #tuner.loss_scaler<backoff = 0>} {}

// -----

// expected-error @below {{backoff must be in (0, 1]}}
module @c2_backoff_above_one attributes {test.scaler = #tuner.loss_scaler<backoff = 1.5>} {}

// -----

// expected-error @below {{growth interval must be a whole number from 1 to 2^31}}
module @c3_fraction attributes {test.scaler = #tuner.loss_scaler<growth_interval = 2.5>} {}

// -----

// expected-error @below {{growth interval must be a whole number from 1 to 2^31}}
module @c3_too_long attributes {test.scaler = #tuner.loss_scaler<growth_interval = 2147483649>} {}

// -----

// expected-error @below {{backoff interval must be a whole number from 1 to 2^31}}
module @c3_zero attributes {test.scaler = #tuner.loss_scaler<backoff_interval = 0>} {}

// -----

// expected-error @below {{unknown or repeated setting 'lr'; a loss scaler has scale, growth,}}
module @unknown attributes {test.scaler = #tuner.loss_scaler<lr = 1>} {}

// -----

// expected-error @below {{unknown or repeated setting 'scale'}}
module @repeated attributes {test.scaler = #tuner.loss_scaler<scale = 2, scale = 4>} {}

// -----

// expected-error @below {{expected a number}}
module @no_number attributes {test.scaler = #tuner.loss_scaler<scale = "large">} {}
