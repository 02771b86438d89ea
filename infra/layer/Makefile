# `sam build` runs this from the repository's root, and sets ARTIFACTS_DIR.
UV ?= uv
TARGET := $(ARTIFACTS_DIR)/python

.PHONY: build-Layer
build-Layer:
	mkdir -p "$(TARGET)"
	"$(UV)" export --quiet --frozen --only-group layer --output-file "$(ARTIFACTS_DIR)/requirements.txt"
# Lambda's wheels, whatever machine builds them.
	"$(UV)" pip install --quiet --target "$(TARGET)" --requirement "$(ARTIFACTS_DIR)/requirements.txt" \
		--python 3.13 --python-platform x86_64-manylinux_2_34 --only-binary :all: --link-mode copy
	tar -C shared --exclude ropagate/cli --exclude ropagate/local --exclude __pycache__ -cf - ropagate \
		| tar -C "$(TARGET)" -xf -
	rm -rf "$(TARGET)/bin"
# Lambda's disk is read-only, so without bytecode every cold start compiles. Zipping loses the times that it is checked by.
	"$(UV)" run --quiet --no-project --python 3.13 python -m compileall -q -f -j 0 \
		--invalidation-mode unchecked-hash -s "$(ARTIFACTS_DIR)" -p /opt "$(TARGET)"
