// negative_binomial.stan for many genes at once, with the shared priors sampled, not held fixed.
// The two trends keep their shapes; their heights are free.
functions {
  #include effect_prior.stanfunctions
}
data {
  int<lower=1> G;                  // genes
  int<lower=1> N;                  // samples
  int<lower=0> K;                  // terms adjusted for
  array[G * N] int<lower=0> y;     // raw counts, sample after sample
  matrix[G, N] log_exposure;
  matrix[N, 2 + K] X;              // intercept, tested contrast, other terms
  vector[G] level_mean;
  vector<lower=0>[G] effect_scale;
  vector[G] dispersion_mean;
  real<lower=0, upper=1> wide_weight;
  // These two only choose coordinates, and leave the posterior as it is.
  matrix[G, 2 + K] estimate;       // rough coefficients
  vector<lower=0>[G] count_noise;  // rough Poisson variance of a log count
}
transformed data {
  row_vector[2 + K] unit_se = sqrt(diagonal(inverse_spd(crossprod(X))))';
  matrix[2 + K, N] terms = X';
  real error = inv_sqrt(G);
}
parameters {
  real<multiplier=2 * error> scale_shift;
  real<lower=0, upper=log(30)> log_df;
  real<lower=0, upper=1> coupling;
  real<multiplier=2 * error> dispersion_shift;
  real<multiplier=2 * error> log_dispersion_sd;
  vector[G] dispersion_z;
  matrix[G, 2 + K] z;
}
transformed parameters {
  vector[G] effect;
  matrix[G, 2 + K] beta;
  vector[G] dispersion;
  vector[G] scale;
  real log_jacobian;
  {
    vector[G] surplus = exp(log_dispersion_sd) * dispersion_z;
    dispersion = exp(dispersion_mean + dispersion_shift + surplus);
    scale = effect_scale .* exp(scale_shift + coupling * surplus);
    // Coefficients are measured from their rough conditional mean, in rough conditional SDs.
    // That removes the funnel between a gene's dispersion and its coefficients.
    vector[G] noise = sqrt(dispersion + count_noise);
    vector[G] trust = inv(1 + square(noise * unit_se[2] ./ scale));
    matrix[G, 2 + K] shift = z .* (noise * unit_se);
    effect = trust .* estimate[:, 2] + sqrt(trust) .* shift[:, 2];
    beta = estimate + shift;
    beta[:, 2] = effect;
    log_jacobian = (2 + K) * sum(log(noise)) + 0.5 * sum(log(trust));
  }
}
model {
  real df = exp(log_df);
  target += log_jacobian;
  scale_shift ~ normal(0, 2);
  log_df ~ normal(log(3), 1);
  coupling ~ normal(0, 0.5);
  dispersion_shift ~ normal(0, 5);
  log_dispersion_sd ~ normal(0, 0.3);

  dispersion_z ~ std_normal();
  beta[:, 1] ~ normal(level_mean, 5);
  for (k in 1:K) {
    beta[:, 2 + k] ~ normal(0, 5);
  }
  for (g in 1:G) {
    effect[g] ~ effect_prior(df, scale[g], wide_weight);
  }
  y ~ neg_binomial_2_log(
      to_vector(log_exposure + beta * terms), to_vector(rep_matrix(inv(dispersion), N)));
}
