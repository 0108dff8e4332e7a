#!/bin/sh
echo 5432 > "$heat_outputs_path.port"
