# Builds cubins through an accforge server, with curl and, for Fortran, `accforge lower` and flang on this machine.
#   make -j ACCFORGE_SERVER=http://127.0.0.1:8000 ARCH=sm_80
# If the server needs a key, export it as ACCFORGE_API_KEY.

ACCFORGE_SERVER ?= http://127.0.0.1:8000
ARCH = sm_90
PIPELINE = acc-to-gpu
ACCFORGE = accforge
FLANG = flang-22
KERNELS = smooth matvec jacobi
VPATH = ..

OUT = build/$(ARCH)
# The key goes through a pipe, so that it shows neither in make's output nor in the list of processes.
CURL = echo "$${ACCFORGE_API_KEY:+Authorization: Bearer $$ACCFORGE_API_KEY}" \
    | curl --silent --show-error --fail-with-body --retry 10 --header @-

.PHONY: all clean FORCE
.DELETE_ON_ERROR:
.PRECIOUS: build/%.f90.mlir

all: $(KERNELS:%=$(OUT)/%.cubin)

# On failure the reply is the diagnostics.
define compile
$(CURL) --data-binary @$< --output $@ $(ACCFORGE_SERVER)/v1/compile \
    --url-query emit=cubin --url-query target=$(ARCH) --url-query 'pipeline=$(PIPELINE)' --url-query filename=$< \
    || { cat $@ >&2; exit 1; }
endef

$(OUT)/%.cubin: %.mlir $(OUT)/settings
	$(compile)

$(OUT)/%.cubin: build/%.f90.mlir $(OUT)/settings
	$(compile)

build/%.f90.mlir: %.f90 | $(OUT)/settings
	$(ACCFORGE) lower --flang $(FLANG) --module-dir build --output $@ $<

# A cubin also depends on the pipeline and on the server's version. This file changes only when they do.
$(OUT)/settings: FORCE
	@mkdir -p $(@D)
	@$(CURL) --output $@.version $(ACCFORGE_SERVER)/v1/version || { cat $@.version >&2; exit 1; }
	@{ echo '$(PIPELINE)'; cat $@.version; } >$@.new && rm $@.version
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

clean:
	rm -rf build
