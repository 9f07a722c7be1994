/* Each tail is summed as multiples of its first term, which keeps tiny probabilities from
 * underflowing. */
#include "window/alert/surprise.h"

#include <float.h>
#include <glib.h>
#include <math.h>

static double log_gamma(double number)
{
    int sign = 0;
    return lgamma_r(number, &sign);
}

static double log_beta(double a, double b)
{
    return log_gamma(a) + log_gamma(b) - log_gamma(a + b);
}

static double log_choose(double all, double some)
{
    return log_gamma(all + 1) - log_gamma(some + 1) - log_gamma(all - some + 1);
}

static double surprise_of(double log_first_term, double tail)
{
    return MAX(0, -(log_first_term + log(tail)) / G_LN10);
}

double binomial_surprise(int64_t successes, int64_t trials, double share)
{
    double all = (double)trials;
    double some = (double)MIN(successes, trials);
    if (some <= all * share)
        return 0;
    double tail = 1;
    double term = 1;
    for (int64_t count = successes; count < trials && term > FLT_EPSILON; count++) {
        term *= (double)(trials - count) / (double)(count + 1) * share / (1 - share);
        tail += term;
    }
    return surprise_of(log_choose(all, some) + some * log(share) + (all - some) * log1p(-share),
                       tail);
}

double beta_binomial_surprise(int64_t successes, int64_t trials, double share, double weight)
{
    double all = (double)trials;
    double some = (double)MIN(successes, trials);
    if (some <= all * share)
        return 0;
    double alpha = share * weight;
    double beta = weight - alpha;
    double tail = 1;
    double term = 1;
    for (int64_t count = successes; count < trials && term > FLT_EPSILON; count++) {
        double rest = (double)(trials - count);
        term *= rest / (double)(count + 1) * ((double)count + alpha) / (rest - 1 + beta);
        tail += term;
    }
    double log_first = log_choose(all, some) + log_beta(some + alpha, all - some + beta);
    return surprise_of(log_first - log_beta(alpha, beta), tail);
}
