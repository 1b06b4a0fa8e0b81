"""The ten tests, each as the probes that its vectors name."""
