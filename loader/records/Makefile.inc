libloader_a_SOURCES += \
	%D%/render.c \
	%D%/render.h \
	%D%/sink.h
