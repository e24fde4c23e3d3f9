bin_PROGRAMS += stap-merge
stap_merge_SOURCES = %D%/main.c
stap_merge_LDADD = libcommon.a $(NETTLE_LIBS)
