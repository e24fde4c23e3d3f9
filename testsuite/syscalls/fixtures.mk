include $(TESTSUITE)/lib/compilers.mk

all: $(if $(is_x86),,arm-calls)

arm-calls: arm-calls.c
	$(bare_32_bit) -o $@ $<
