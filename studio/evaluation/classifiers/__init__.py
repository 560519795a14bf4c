"""Throwaway classifiers that the measures train: probes that read codes, and a judge that reads images."""
