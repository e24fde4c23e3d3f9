libcommon_a_SOURCES += \
	%D%/format.c \
	%D%/histogram.c \
	%D%/sink.h
