/* exported: ftrace_free_filter */
