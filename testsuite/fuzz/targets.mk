# Builds the fuzz targets into $(OUT).  `run` calls it from the top folder.
CC = clang
CFLAGS = -std=gnu11 -O1 -gline-tables-only -D_GNU_SOURCE -DBINDIR='""' -DPKGDATADIR='""' \
	-I. -I$(OUT) -Ibuild -Iruntime/include -fno-sanitize-recover=all
SANITIZERS = address,undefined

objects = $(patsubst %.c,$(OUT)/%.o,$(filter-out %/main.c,$(wildcard $(1))))

COMMON = $(call objects,common/*/*.c common/*/arch/*/*.c \
	runtime/format/*.c translator/support/*.c)
SYNTAX = $(call objects,translator/syntax/*.c) $(OUT)/grammar.o $(OUT)/scanner.o
LOADER = $(call objects,loader/*/*.c loader/backends/*/*.c)
SAVED = $(call objects,$(patsubst %,commands/profile/%.c, \
	diff flame folded keys pprof profile report saved tally))
MOCK = $(OUT)/testsuite/fuzz/mock_module.o

$(OUT)/lexer $(OUT)/preprocessor $(OUT)/parser: $(OUT)/syntax.a
$(OUT)/regex: $(call objects,translator/regex/*.c runtime/functions/regex_search.c)
$(OUT)/profile: $(SAVED)
$(OUT)/notes: $(call objects,$(patsubst %,translator/%.c, \
	providers/user/notes providers/user/operands syntax/tree))
$(OUT)/records: $(MOCK) $(OUT)/loader.a
$(OUT)/recorder: $(MOCK) $(OUT)/loader.a $(call objects,$(patsubst %,commands/record/%.c, \
	callstacks ctf* folder history perfetto recorder schema series summary))
$(OUT)/sampler: $(MOCK) $(OUT)/loader.a $(SAVED) $(call objects,$(patsubst %,commands/profile/%.c, \
	collect events sampling steering))

# What mock_module.c stands in for.
$(OUT)/records $(OUT)/recorder $(OUT)/sampler: WRAPPED = services_take posix_spawn

$(addprefix $(OUT)/,$(TARGETS)): $(OUT)/%: $(OUT)/testsuite/fuzz/%.o $(OUT)/common.a
	$(CC) -fsanitize=fuzzer,$(SANITIZERS) -o $@ $(WRAPPED:%=-Wl,--wrap=%) $(filter %.o,$^) \
		-Wl,--start-group $(filter %.a,$^) -Wl,--end-group -lbpf -ldw -lelf -liberty -lmnl -lnettle -lz -lzstd

$(OUT)/common.a: $(COMMON)
$(OUT)/syntax.a: $(SYNTAX)
$(OUT)/loader.a: $(LOADER)
$(OUT)/%.a:
	rm -f $@ && ar rcs $@ $^

compile = mkdir -p $(@D) && $(CC) $(CFLAGS) -fsanitize=fuzzer-no-link,$(SANITIZERS) -MMD -MP -c -o $@ $<

$(OUT)/%.o: %.c
	$(compile)
$(OUT)/grammar.o $(OUT)/scanner.o: %.o: %.c
	$(compile)

$(SYNTAX): | $(OUT)/grammar.c
$(OUT)/grammar.c: translator/syntax/grammar.y
	mkdir -p $(OUT)/translator/syntax
	bison --header=$(OUT)/translator/syntax/grammar.h \
		-Dapi.header.include='{"translator/syntax/grammar.h"}' -o $@ $<
$(OUT)/scanner.c: translator/syntax/lexer.l
	flex -o $@ $<

-include $(shell find $(OUT) -name corpus -prune -o -name '*.d' -print)
