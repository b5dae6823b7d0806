#!/bin/sh
# Runs its arguments under the AppArmor profile cellwright-launcher, which is attached to this file.
exec "$@"
