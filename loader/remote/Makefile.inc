libloader_a_SOURCES += \
	%D%/builds.c \
	%D%/console.c \
	%D%/console.h \
	%D%/fleet.c \
	%D%/fleet.h \
	%D%/host.c \
	%D%/options.c \
	%D%/outputs.c \
	%D%/questions.c \
	%D%/questions.h \
	%D%/remote.h \
	%D%/wire.c \
	%D%/wire.h

bin_PROGRAMS += stap-agent
stap_agent_SOURCES = %D%/agent.c %D%/mirror.c %D%/mirror.h
stap_agent_LDADD = libloader.a libcommon.a $(DW_LIBS) $(ELF_LIBS) -lz $(NETTLE_LIBS)
