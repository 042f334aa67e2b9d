// The version of warpdiff. The Makefile reads it from here.
#pragma once

#define WARPDIFF_VERSION "0.1.0"
