/* Constants of the Kueue and Kubernetes APIs. They are macros so that messages can embed them. */
#pragma once

#define KUEUE_VERSION "0.19" /* the release that is modelled */
#define KUEUE_API_GROUP "kueue.x-k8s.io"
#define HOSTNAME_LABEL "kubernetes.io/hostname"
