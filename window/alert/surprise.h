/* How unlikely a count is, as -log10 of the probability of that many successes or more. Both
 * functions return 0 if the count is no more than expected. */
#pragma once

#include <stdint.h>

/* Each trial succeeds with probability `share`. */
double binomial_surprise(int64_t successes, int64_t trials, double share);

/* The trials share one probability of success, which is itself uncertain: it is `share` on average,
 * and is known as well as if it had been measured on `weight` trials. */
double beta_binomial_surprise(int64_t successes, int64_t trials, double share, double weight);
