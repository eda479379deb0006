# .tcshrc in a temporary HOME. Once that is restored, tcsh reads the user's history and .login by itself.

if ($?_PS_OLD) then
  setenv HOME $_PS_OLD:q
else if (-r /etc/csh.cshrc) then
  source /etc/csh.cshrc
endif
unsetenv _PS_OLD _PS_START
# The system's files have run with our directory as HOME, and may have put it in the path, which outlives it.
set _ps_line = ()
foreach _ps_name ($path:q)
  if ($_ps_name:q !~ *promptssh.*) set _ps_line = ($_ps_line:q $_ps_name:q)
end
set path = ($_ps_line:q)
if ($_PS_BIN:q != "") set path = ($path:q $_PS_BIN:q)
if (-r ~/.tcshrc) then
  source ~/.tcshrc
else if (-r ~/.cshrc) then
  source ~/.cshrc
endif
foreach _ps_name ($_PS_NAMES)
  which $_ps_name >&/dev/null
  if ($status || $_ps_name == promptssh) alias $_ps_name /bin/sh -c \''eval "$_PS_CALL"'\' $_ps_name
end
unset _ps_name _ps_line
if ($PATH:q !~ *$_PS_BIN:q*) set path = ($path:q $_PS_BIN:q)
