package main

// #include <unistd.h>
import "C"

func callKernel() { C.getppid() }
