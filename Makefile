# See docs/building.md. STATIC=1 links in every library but libc and libm.
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -g
VERSION := $(shell sed -n 's/.*WARPDIFF_VERSION "\(.*\)"/\1/p' harness/base/version.h)
DIST = warpdiff-$(VERSION)-linux-$(shell uname -m)

PACKAGES = glib-2.0 sqlite3 yaml-0.1
COMPILE := -std=c11 -D_GNU_SOURCE -ffp-contract=off -I. -Wall -Wextra -Wconversion \
  $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
OPTIMISE = -O2
$(BUILD)/generators/%.o: OPTIMISE = -O3
LIBC = -lm -ldl -pthread
ARCHIVES = -Wl,-Bstatic $(filter-out $(LIBC),$(shell pkg-config --static --libs $(PACKAGES))) -Wl,-Bdynamic
LIBS = $(if $(filter 1,$(STATIC)),$(ARCHIVES),$(shell pkg-config --libs $(PACKAGES))) $(LIBC)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^)

CLI = $(patsubst %.c,$(BUILD)/%.o,$(wildcard harness/cli/*.c))
CORE = $(filter-out $(CLI),$(patsubst %.c,$(BUILD)/%.o,$(wildcard generators/*/*.c ptx/*.c ptx/*/*.c harness/*/*.c)))
# It is loaded into users' programs, so it gets neither GLib nor the sanitizers of CFLAGS.
RECORDER = libwarpdiff-recorder.so
RECORDER_OBJECTS = $(patsubst %.c,$(BUILD)/recorder/%.o,$(wildcard harness/record/recorder/*.c) \
  harness/record/cubin.c harness/record/fatbin.c harness/record/hash.c)
# The tests' GPU is loaded into other programs too, and so gets no sanitizers either. It is never
# unloaded, or its tables would count as leaks.
MOCK_GPU = $(BUILD)/mock/libcuda.so.1
MOCK_OBJECTS = $(patsubst %.c,$(BUILD)/mock/%.o,$(wildcard ptx/*.c ptx/*/*.c) tests/record/mock_driver.c)
UNITS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
CATALOGUER = $(BUILD)/tools/catalogue
FUZZERS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
DATA = $(wildcard configs corpus docs README.md CHANGELOG.md LICENSE) \
  $(addprefix scripts/,binary.sh nightly.sh packages.sh slurm)

.PHONY: all units test test-sanitized lint bench catalogue install dist clean FORCE
all: $(BUILD)/warpdiff $(BUILD)/$(RECORDER)
units: $(UNITS) $(MOCK_GPU) $(CATALOGUER)
test: all units
	@python3 tests/run.py --build $(BUILD)
# A sanitizer's usual status, 1, would pass for "something found".
test-sanitized:
	@G_SLICE=always-malloc ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 \
	  $(MAKE) test BUILD=$(BUILD)/sanitized OPTIMISE=-O1 \
	  CFLAGS='-g -fsanitize=address,undefined -fno-sanitize-recover=all'
lint:
	@scripts/lint.sh $(COMPILE)
bench: all
	@WARPDIFF=$(abspath $(BUILD))/warpdiff scripts/bench.sh
catalogue: $(CATALOGUER)
	@$(CATALOGUER)
install: all $(BUILD)/warpdiff.1
	install -D $(BUILD)/warpdiff "$(DESTDIR)$(PREFIX)/bin/warpdiff"
	install -D -m 644 $(BUILD)/$(RECORDER) "$(DESTDIR)$(PREFIX)/lib/warpdiff/$(RECORDER)"
	install -D -m 644 $(BUILD)/warpdiff.1 "$(DESTDIR)$(PREFIX)/share/man/man1/warpdiff.1"
	install -d "$(DESTDIR)$(PREFIX)/share/warpdiff"
	cp -R --parents $(DATA) "$(DESTDIR)$(PREFIX)/share/warpdiff"
dist: $(BUILD)/warpdiff-static $(BUILD)/$(RECORDER) $(BUILD)/warpdiff.1
	rm -f $(BUILD)/warpdiff-*.tar.gz
	tar -czf $(BUILD)/$(DIST).tar.gz --owner=0 --group=0 \
	  --transform 's,^warpdiff-static$$,bin/warpdiff,;s,^warpdiff.1$$,share/man/man1/&,' \
	  --transform 's,^$(RECORDER)$$,lib/warpdiff/&,;s,^,$(DIST)/,' \
	  $(DATA) -C $(BUILD) warpdiff-static warpdiff.1 $(RECORDER)
clean:
	rm -rf $(BUILD)

$(BUILD)/warpdiff: $(CLI) $(BUILD)/libwarpdiff.a $(BUILD)/linked-with
	$(LINK) $(LIBS)
$(BUILD)/warpdiff-static: $(CLI) $(BUILD)/libwarpdiff.a
	$(LINK) -s $(ARCHIVES) $(LIBC)
$(BUILD)/$(RECORDER): $(RECORDER_OBJECTS)
	$(CC) $(LDFLAGS) -shared -o $@ $^ -ldl -pthread
$(BUILD)/recorder/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) -O2 $(filter -g -W%,$(CFLAGS)) -fPIC -fvisibility=hidden -MMD -MP -c -o $@ $<
$(MOCK_GPU): $(MOCK_OBJECTS)
	$(CC) $(LDFLAGS) -shared -Wl,-Bsymbolic,-z,nodelete -o $@ $^ $(shell pkg-config --libs glib-2.0) $(LIBC)
$(BUILD)/mock/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) -w -fPIC -MMD -MP -c -o $@ $<
$(BUILD)/warpdiff.1: $(BUILD)/warpdiff scripts/man.sh
	scripts/man.sh $< >$@.$$$$ && mv $@.$$$$ $@
$(UNITS) $(FUZZERS): %: %.o $(BUILD)/libwarpdiff.a $(BUILD)/linked-with
	$(LINK) $(LIBS)
$(CATALOGUER): $(patsubst %.c,$(BUILD)/%.o,$(wildcard tools/catalogue*.c)) $(BUILD)/libwarpdiff.a
	$(LINK) $(LIBS)
$(BUILD)/libwarpdiff.a: $(CORE)
	rm -f $@ && $(AR) qcs $@ $^
$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(OPTIMISE) $(CFLAGS) -MMD -MP -c -o $@ $<
# The assembler embeds these, so the compiler does not list them.
$(BUILD)/generators/lang/prelude.o $(BUILD)/generators/lang/intrinsic.o: $(wildcard generators/lang/*.cuh)
$(filter $(BUILD)/harness/toolchain/%,$(CORE)): $(wildcard harness/toolchain/*.cuh)
$(filter $(BUILD)/harness/test/%,$(CORE)): $(wildcard harness/test/*.cuh)
$(filter $(BUILD)/harness/check/%,$(CORE)): $(wildcard harness/check/*.cuh) generators/lang/fibers.cuh
$(filter $(BUILD)/harness/report/%,$(CORE)): $(wildcard harness/report/*.cuh)
$(BUILD)/harness/report/dashboard.o: $(wildcard harness/report/dashboard/*)
$(BUILD)/harness/bugs/shapes.o: corpus/signatures.txt
$(BUILD)/harness/bugs/finds.o: $(BUILD)/catalogue-finds.txt
$(BUILD)/harness/catalogue/catalogue.o: $(BUILD)/catalogue-cases.txt
$(BUILD)/harness/scan/patterns.o: $(BUILD)/scan-patterns.txt
$(BUILD)/harness/bugs/finds.o $(BUILD)/harness/catalogue/catalogue.o \
  $(BUILD)/harness/scan/patterns.o: COMPILE += -Wa,-I$(BUILD)
# Each is many files in one, and changes only when they do.
$(BUILD)/catalogue-cases.txt: PARTS = $(shell grep -rl --include='*.yaml' '^bug:' corpus)
$(BUILD)/catalogue-finds.txt: PARTS = $(wildcard corpus/finds/*.txt)
$(BUILD)/scan-patterns.txt: PARTS = $(wildcard corpus/*.scan corpus/*/*.scan)
$(BUILD)/catalogue-cases.txt $(BUILD)/catalogue-finds.txt $(BUILD)/scan-patterns.txt: FORCE
	@mkdir -p $(@D) && awk 'FNR == 1 { print "\n//# " FILENAME } { print }' $(sort $(PARTS)) \
	  </dev/null >$@.$$$$ && if cmp -s $@.$$$$ $@; then rm $@.$$$$; else mv $@.$$$$ $@; fi
# Changes when STATIC does, so that programs are linked again.
$(BUILD)/linked-with: FORCE
	@mkdir -p $(@D) && echo '$(LIBS)' | cmp -s - $@ || echo '$(LIBS)' >$@

-include $(wildcard $(BUILD)/ptx/*.d $(BUILD)/tools/*.d $(BUILD)/*/*/*.d $(RECORDER_OBJECTS:.o=.d) $(MOCK_OBJECTS:.o=.d))
