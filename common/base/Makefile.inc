libcommon_a_SOURCES += \
	%D%/arena.c \
	%D%/arena.h \
	%D%/base.c \
	%D%/base.h \
	%D%/buffer.c \
	%D%/buffer.h \
	%D%/table.c \
	%D%/table.h
