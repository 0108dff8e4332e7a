#!/bin/sh
join-cluster "$leader" "$password"
