#include "core/task.h"

DEFINE_PER_CPU(struct task_struct *, stp_absent_task);
