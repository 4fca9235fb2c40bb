#pragma once

undeclared_type value;
