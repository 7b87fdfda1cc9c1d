# The manual is installed as it lies here, so that its links hold.
manualdir = $(docdir)/docs
dist_manual_DATA = $(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*.svg)
