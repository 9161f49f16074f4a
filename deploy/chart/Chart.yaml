apiVersion: v2
name: physd
description: A fleet of rigid-body physics daemons behind HAProxy
type: application
version: 0.2.0
appVersion: 0.2.0
# A pod's ordinal has been a label since 1.28.
kubeVersion: ">=1.28.0-0"
