package rar

const RAR5Magic = rar5Magic
