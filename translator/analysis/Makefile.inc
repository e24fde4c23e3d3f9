libtranslator_a_SOURCES += \
	%D%/analysis.h \
	%D%/contention.c \
	%D%/effects.c \
	%D%/effects.h \
	%D%/exports.c \
	%D%/keys.c \
	%D%/keys.h \
	%D%/origins.c \
	%D%/sharing.c
