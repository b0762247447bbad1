// negative_binomial.stan with a Normal likelihood for log counts. The data and priors are the same.
functions {
  #include effect_prior.stanfunctions
}
data {
  int<lower=1> N;
  int<lower=0> K;
  array[N] int<lower=0> y;
  vector[N] log_exposure;
  vector[N] x;
  matrix[N, K] Z;
  real level_mean;
  real<lower=0> effect_scale;
  real<lower=0> effect_df;
  real<lower=0> effect_coupling;
  real dispersion_mean;
  real<lower=0> dispersion_sd;
  real<lower=0, upper=1> wide_weight;
}
transformed data {
  matrix[N, 1 + K] terms = append_col(x, Z);
  vector[N] log_count = log(to_vector(y) + 0.5) - log_exposure;
  real mean_count = mean(to_vector(y));
}
parameters {
  real<offset=level_mean> intercept;
  real effect;
  vector[K] nuisance;
  real<offset=dispersion_mean> log_dispersion;
}
model {
  // One SD for all samples: by the delta method, that of log(y + 1/2) at the gene's mean count.
  real sigma = sqrt(mean_count + exp(log_dispersion) * square(mean_count)) / (mean_count + 0.5);
  intercept ~ normal(level_mean, 5);
  nuisance ~ normal(0, 5);
  log_dispersion ~ normal(dispersion_mean, dispersion_sd);
  effect ~ effect_prior(
      effect_df, coupled_scale(effect_scale, effect_coupling, log_dispersion - dispersion_mean),
      wide_weight);
  log_count ~ normal_id_glm(terms, intercept, append_row(effect, nuisance), sigma);
}
