/* What a Java probe, or a stack, needs to know of its JVM.
 *
 * HotSpot describes itself in tables, which it fills in as it starts.  So each fact is a place in
 * libjvm.so: that of a static variable, or else of the word that will hold a member's offset or a
 * type's size.  A probe has them as a string of 8 hex digits each, as distances from its site. */
#ifndef STP_JAVA_H
#define STP_JAVA_H

#define STP_JAVA_COMMON_FACTS(FACT)                                                                \
	FACT(CONSTANT_PART, "Method", "_constMethod")                                              \
	FACT(POOL, "ConstMethod", "_constants")                                                    \
	FACT(NAME_INDEX, "ConstMethod", "_name_index")                                             \
	FACT(POOL_SIZE, "ConstantPool", "")                                                        \
	FACT(HOLDER, "ConstantPool", "_pool_holder")                                               \
	FACT(CLASS_NAME, "Klass", "_name")                                                         \
	FACT(SYMBOL_LENGTH, "Symbol", "_length")                                                   \
	FACT(SYMBOL_TEXT, "Symbol", "_body")                                                       \
	FACT(INTERPRETER, "AbstractInterpreter", "_code")                                          \
	FACT(STUBS, "StubQueue", "_stub_buffer")                                                   \
	FACT(STUBS_SIZE, "StubQueue", "_buffer_limit")

#define STP_JAVA_FACTS(FACT)                                                                       \
	STP_JAVA_COMMON_FACTS(FACT)                                                                \
	FACT(ACCESS, "Method", "_access_flags")                                                    \
	FACT(SIGNATURE_INDEX, "ConstMethod", "_signature_index")                                   \
	FACT(SUPERCLASS, "Klass", "_super")                                                        \
	FACT(HEAP_BASE, "CompressedOops", "_narrow_oop._base")                                     \
	FACT(HEAP_SHIFT, "CompressedOops", "_narrow_oop._shift")                                   \
	FACT(CLASS_BASE, "CompressedKlassPointers", "_narrow_klass._base")                         \
	FACT(CLASS_SHIFT, "CompressedKlassPointers", "_narrow_klass._shift")                       \
	FACT(COMMAND, "Arguments", "_java_command")

#define STP_JAVA_STACK_FACTS(FACT)                                                                 \
	STP_JAVA_COMMON_FACTS(FACT)                                                                \
	FACT(VERSION, "Abstract_VM_Version", "_vm_major_version")                                  \
	FACT(PART_SIZE, "ConstMethod", "")                                                         \
	FACT(PART_FLAGS, "ConstMethod", "_flags")                                                  \
	FACT(BYTECODE_SIZE, "ConstMethod", "_code_size")                                           \
	FACT(FILE_INDEX, "ConstantPool", "_source_file_name_index")                                \
	FACT(CALL_STUB, "StubRoutines", "_call_stub_return_address")                               \
	FACT(CACHE_START, "CodeCache", "_low_bound")                                               \
	FACT(CACHE_END, "CodeCache", "_high_bound")                                                \
	FACT(HEAPS, "CodeCache", "_heaps")                                                         \
	FACT(LIST_LENGTH, "GrowableArrayBase", "_len")                                             \
	FACT(LIST_ITEMS, "GrowableArray<int>", "_data")                                            \
	FACT(HEAP_MEMORY, "CodeHeap", "_memory")                                                   \
	FACT(SEGMENT_MAP, "CodeHeap", "_segmap")                                                   \
	FACT(SEGMENT_BITS, "CodeHeap", "_log2_segment_size")                                       \
	FACT(SPACE_START, "VirtualSpace", "_low")                                                  \
	FACT(SPACE_END, "VirtualSpace", "_high")                                                   \
	FACT(BLOCK_SIZE, "HeapBlock", "")                                                          \
	FACT(BLOB_NAME, "CodeBlob", "_name")                                                       \
	FACT(BLOB_CODE, "CodeBlob", "_code_begin")                                                 \
	FACT(FRAME_WORDS, "CodeBlob", "_frame_size")                                               \
	FACT(FRAME_READY, "CodeBlob", "_frame_complete_offset")                                    \
	FACT(BLOB_METHOD, "CompiledMethod", "_method")                                             \
	FACT(SCOPES, "CompiledMethod", "_scopes_data_begin")                                       \
	FACT(DEOPTIMISER, "CompiledMethod", "_deopt_handler_begin")                                \
	FACT(FIRST_RETURN, "nmethod", "_orig_pc_offset")                                           \
	FACT(METHODS, "nmethod", "_metadata_offset")                                               \
	FACT(POINTS, "nmethod", "_scopes_pcs_offset")                                              \
	FACT(POINTS_END, "nmethod", "_dependencies_offset")                                        \
	FACT(POINT_SIZE, "PcDesc", "")                                                             \
	FACT(POINT_PLACE, "PcDesc", "_pc_offset")                                                  \
	FACT(POINT_SCOPE, "PcDesc", "_scope_decode_offset")

#define STP_JAVA_COUNT_FACT(name, type, member) +1 /* NOLINT(bugprone-macro-parentheses) */
#define STP_JAVA_STACK_FACT_COUNT (0 STP_JAVA_STACK_FACTS(STP_JAVA_COUNT_FACT))

#define STP_JAVA_FACT_DIGITS 8

enum stp_java_part {
	STP_JAVA_CLASS,
	STP_JAVA_METHOD,
	STP_JAVA_SIGNATURE, /* as the class file has it: "(ILjava/lang/String;)V" */
	STP_JAVA_MAIN,	    /* the JVM's main class or jar, and its arguments */
};

/* Arguments count from 1. */
enum stp_java_value {
	STP_JAVA_RESULT = -1,
	STP_JAVA_ALL_ARGUMENTS,
};

#endif
