/* All that a script's C needs.  It includes no kernel header, so it compiles in a moment. */
#ifndef STP_SCRIPT_H
#define STP_SCRIPT_H

#include "stp_checks.h"
#include "stp_lock.h"
#include "stp_map.h"
#include "stp_module.h"
#include "stp_out.h"
#include "stp_regex.h"
#include "stp_values.h"

#endif
