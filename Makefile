BUILD ?= build
CFLAGS ?= -O2 -g
PACKAGES = glib-2.0 sqlite3 yaml-0.1
WARNINGS = -Wall -Wextra -Wconversion
COMPILE = -std=c11 -D_GNU_SOURCE -ffp-contract=off -I. $(WARNINGS) \
  $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LIBS = $(shell pkg-config --libs $(PACKAGES)) -lm -ldl -pthread

CLI = $(wildcard harness/cli/*.c)
CORE = $(filter-out $(CLI),$(wildcard generators/*/*.c harness/*/*.c))
UNITS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

$(BUILD)/warpdiff: $(CLI:%.c=$(BUILD)/%.o) $(BUILD)/libwarpdiff.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/libwarpdiff.a: $(CORE:%.c=$(BUILD)/%.o)
	rm -f $@ && $(AR) qcs $@ $^

$(UNITS): %: %.o $(BUILD)/libwarpdiff.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(wildcard $(BUILD)/*/*/*.d)
