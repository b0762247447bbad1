// The model of record, for one gene. Logs are natural; the priors were learned from all genes.
functions {
  #include effect_prior.stanfunctions
}
data {
  int<lower=1> N;                  // samples
  int<lower=0> K;                  // terms adjusted for
  array[N] int<lower=0> y;         // raw counts
  vector[N] log_exposure;          // log size factor, with any length correction and shared noise
  vector[N] x;                     // the tested contrast: -1/2 or +1/2, or 0 in a further group
  matrix[N, K] Z;                  // donors and other terms, with no level special
  real level_mean;                 // log mean normalised count
  real<lower=0> effect_scale;
  real<lower=0> effect_df;
  real<lower=0> effect_coupling;
  real dispersion_mean;
  real<lower=0> dispersion_sd;
  real<lower=0, upper=1> wide_weight;
}
transformed data {
  matrix[N, 1 + K] terms = append_col(x, Z);
}
parameters {
  real<offset=level_mean> intercept;
  real effect;
  vector[K] nuisance;
  real<offset=dispersion_mean> log_dispersion;
}
model {
  // The likelihood has no precision left down here, and a chain that strays in during warm-up sticks.
  if (log_dispersion < -30) reject("The dispersion is too small to evaluate.");
  intercept ~ normal(level_mean, 5);
  nuisance ~ normal(0, 5);
  log_dispersion ~ normal(dispersion_mean, dispersion_sd);
  effect ~ effect_prior(
      effect_df, coupled_scale(effect_scale, effect_coupling, log_dispersion - dispersion_mean),
      wide_weight);
  y ~ neg_binomial_2_log_glm(
      terms, log_exposure + intercept, append_row(effect, nuisance), exp(-log_dispersion));
}
