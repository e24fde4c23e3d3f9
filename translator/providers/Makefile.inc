libtranslator_a_SOURCES += \
	%D%/provider.c \
	%D%/provider.h \
	%D%/script/phase.c \
	%D%/user/addresses.c \
	%D%/user/code.c \
	%D%/user/events.c \
	%D%/user/hotspot.c \
	%D%/user/interpreters.c \
	%D%/user/interpreters.h \
	%D%/user/java.c \
	%D%/user/marker.c \
	%D%/user/notes.c \
	%D%/user/notes.h \
	%D%/user/operands.c \
	%D%/user/perf.c \
	%D%/user/plt.c \
	%D%/user/python.c \
	%D%/user/sites.c \
	%D%/user/steps.c \
	%D%/user/targets.c \
	%D%/user/user.h
