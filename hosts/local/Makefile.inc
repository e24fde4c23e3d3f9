libhosts_a_SOURCES += \
	%D%/host.c \
	%D%/host.h \
	%D%/rights.c
