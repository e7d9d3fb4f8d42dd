/* Matches validated Kubernetes taints against tolerations. */
#pragma once

#include "policies/kueue/manifests/fields.h"

/* Returns the key of the first NoSchedule or NoExecute taint that none of `tolerations` matches, or
 * nullptr. Skips the taints with the key `ignored_key`, which may be nullptr. */
const char *find_untolerated_taint(ManifestItems taints, ManifestItems tolerations,
                                   const char *ignored_key);
