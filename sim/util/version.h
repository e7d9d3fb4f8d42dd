/* The release version. packaging/packaging.mk parses the definition. */
#pragma once

#define CLUSTERSIM_VERSION "0.1.0"
