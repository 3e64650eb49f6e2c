#pragma once

#include "core/sets.h"
