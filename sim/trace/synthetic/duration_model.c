#include "sim/trace/synthetic/duration_model.h"

#include "sim/util/units.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

constexpr int MAX_PERCENTILES = 200;
/* Multiples of the golden ratio, modulo 1, have the lowest discrepancy of any fixed step. */
constexpr double GOLDEN_RATIO_CONJUGATE = 0.6180339887498949;

const Setting LOGNORMAL_SETTINGS[] = {
    {"median", SETTING_DURATION, offsetof(DurationModel, median), .help = "median duration",
     .min = 1, .required = true},
    {"sigma", SETTING_NUMBER, offsetof(DurationModel, sigma), "1.7",
     .help = "standard deviation of the logarithm of the duration", .max = 5},
    {"max", SETTING_DURATION, offsetof(DurationModel, max_duration), "7d",
     .help = "maximum duration", .min = 1},
    {"growth", SETTING_NUMBER, offsetof(DurationModel, growth),
     .help = "exponent: the median is multiplied by the job's GPU count to this power", .min = -2,
     .max = 2},
    {},
};

const Setting PERCENTILE_SETTINGS[] = {
    {"percentiles", SETTING_TREE, .help = "map from percentiles (0 to 100) to durations",
     .required = true},
    {},
};

static bool parse_quantile(ConfigNode *entry, DurationQuantile previous_quantile,
                           DurationQuantile *quantile, Error *error)
{
    if (!number_parse(entry->key, &quantile->rank) || quantile->rank < 0 || quantile->rank > 100)
        return set_input_error(error, entry->location,
                               "a percentile must be from 0 to 100, not '%s'", entry->key);
    quantile->rank /= 100;
    Setting setting = {"a percentile's duration", SETTING_DURATION, .min = 0.001};
    return setting_bind(entry, &setting, &quantile->duration, error) &&
           ((quantile->rank >= previous_quantile.rank &&
             quantile->duration >= previous_quantile.duration) ||
            set_input_error(error, entry->location,
                            "percentiles and their durations must both be in ascending order"));
}

static bool parse_percentiles(ConfigNode *node, DurationModel *model, Error *error)
{
    if (node->kind != CONFIG_MAP || node->items.count < 1 || node->items.count > MAX_PERCENTILES)
        return set_input_error(
            error, node->location,
            "percentiles must be a map of 1 to %d entries, such as {0: 1m, 50: 1h, 100: 2d}",
            MAX_PERCENTILES);
    DurationQuantile quantile = {};
    FOR_EACH (entry, node->items) {
        if (!parse_quantile(*entry, quantile, &quantile, error))
            return false;
        if (model->quantiles.count == 0)
            ARRAY_PUSH(model->quantiles, ((DurationQuantile){0, quantile.duration}));
        ARRAY_PUSH(model->quantiles, quantile);
    }
    ARRAY_PUSH(model->quantiles, ((DurationQuantile){1, quantile.duration}));
    return true;
}

bool duration_model_parse(ConfigNode *node, DurationModel *model, Error *error)
{
    if (node->kind == CONFIG_SCALAR) {
        Setting setting = {"duration", SETTING_DURATION, .min = 1};
        *model = (DurationModel){.max_duration = MAX_SIM_TIME};
        return setting_bind(node, &setting, &model->median, error);
    }
    ConfigNode *percentiles = config_get(node, "percentiles");
    if (percentiles)
        return settings_bind(node, PERCENTILE_SETTINGS, &percentiles, "duration", error) &&
               parse_percentiles(percentiles, model, error);
    return settings_bind(node, LOGNORMAL_SETTINGS, model, "duration", error) &&
           (model->median <= model->max_duration ||
            set_input_error(error, node->location, "median (%s) exceeds max (%s)",
                            serialize_duration(model->median).text,
                            serialize_duration(model->max_duration).text));
}

static double get_median(const DurationModel *model, int32_t gpus)
{
    return (double)model->median * pow(gpus, model->growth);
}

static double get_empirical_mean(const DurationModel *model)
{
    double mean = 0;
    for (int32_t i = 1; i < model->quantiles.count; i++) {
        const DurationQuantile *upper_quantile = &model->quantiles.data[i],
                               *lower_quantile = upper_quantile - 1;
        double low_duration = (double)lower_quantile->duration,
               high_duration = (double)upper_quantile->duration;
        mean += (upper_quantile->rank - lower_quantile->rank) *
                (low_duration == high_duration
                     ? high_duration
                     : (high_duration - low_duration) / log(high_duration / low_duration));
    }
    return fmax(mean, SECOND);
}

double duration_model_get_mean(const DurationModel *model, int32_t gpus)
{
    if (model->quantiles.count > 0)
        return get_empirical_mean(model);
    double median = get_median(model, gpus), sigma = model->sigma;
    double max_duration = (double)model->max_duration;
    if (sigma == 0)
        return fmax(fmin(median, max_duration), SECOND);
    double max_z_score = log(max_duration / median) / sigma;
    return fmax(SECOND, median * exp(sigma * sigma / 2) * gsl_cdf_ugaussian_P(max_z_score - sigma) +
                            max_duration * gsl_cdf_ugaussian_Q(max_z_score));
}

static double interpolate_duration(const DurationModel *model, double rank)
{
    const DurationQuantile *lower_quantile = model->quantiles.data;
    while (lower_quantile[1].rank <= rank)
        lower_quantile++;
    double fraction =
        (rank - lower_quantile->rank) / (lower_quantile[1].rank - lower_quantile->rank);
    return (double)lower_quantile->duration *
           pow((double)lower_quantile[1].duration / (double)lower_quantile->duration, fraction);
}

Millis duration_model_draw(const DurationModel *model, int32_t gpus, gsl_rng *rng, double *rank)
{
    if (model->quantiles.count > 0) {
        *rank = fmod(*rank + GOLDEN_RATIO_CONJUGATE, 1);
        return round_to_second(fmax(interpolate_duration(model, *rank), SECOND));
    }
    double lognormal_factor = exp(gsl_ran_gaussian_ziggurat(rng, model->sigma));
    double millis = fmin(get_median(model, gpus) * lognormal_factor, (double)model->max_duration);
    return round_to_second(fmax(millis, SECOND));
}
