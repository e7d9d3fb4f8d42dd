/* Infers the GPU type of a ResourceFlavor or a Node. */
#pragma once

#include "policies/kueue/manifests/fields.h"

/* Returns the GPU type that is a token of `text`, such as "a100" for "NVIDIA-A100-80GB"; or
 * nullptr. Free the result with g_free. */
char *extract_gpu_type(const char *text);

/* Applies extract_gpu_type() to the GPU and accelerator labels, and then to `object_name`. */
char *infer_gpu_type(ManifestItems labels, const char *object_name);
