PYTEST_FILES += \
	tests/packaging/test_exports.py \
	tests/packaging/test_headers.py \
	tests/packaging/test_layers.py \
	tests/packaging/test_manual.py
EXTRA_DIST += tests/packaging/check-install
