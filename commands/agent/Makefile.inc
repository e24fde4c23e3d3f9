bin_PROGRAMS += stap-agent
stap_agent_SOURCES = %D%/main.c %D%/mirror.c %D%/mirror.h
stap_agent_LDADD = libhosts.a libloader.a libcommon.a $(DW_LIBS) $(ELF_LIBS) -lz -lzstd $(NETTLE_LIBS)
