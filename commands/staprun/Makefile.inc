bin_PROGRAMS += staprun
staprun_SOURCES = %D%/main.c
staprun_LDADD = libloader.a libcommon.a $(BPF_LIBS) $(DW_LIBS) $(ELF_LIBS) -lz -lzstd $(MNL_LIBS) $(NETTLE_LIBS) -lpthread
