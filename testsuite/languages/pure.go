package main

import "syscall"

func callKernel() { syscall.Getppid() }
