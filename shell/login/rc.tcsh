# .tcshrc in a temporary HOME. Once that is restored, tcsh reads the user's history and .login by itself.

if ($?_PS_OLD) then
  setenv HOME $_PS_OLD:q
else if (-r /etc/csh.cshrc) then
  source /etc/csh.cshrc
endif
unsetenv _PS_OLD _PS_START
if (-r ~/.tcshrc) then
  source ~/.tcshrc
else if (-r ~/.cshrc) then
  source ~/.cshrc
endif
foreach _ps_name ($_PS_NAMES)
  which $_ps_name >&/dev/null
  if ($status || $_ps_name == promptssh) alias $_ps_name '/bin/sh -c "$_PS_CALL:q"' $_ps_name
end
unset _ps_name
if ($_PS_BIN:q != "") set path = ($path:q $_PS_BIN:q)
