# .tcshrc in a temporary HOME. Once that is restored, tcsh reads the user's history and .login by itself.

if ($?_PS_OLD) then
  setenv HOME $_PS_OLD:q
else if (-r /etc/csh.cshrc) then
  source /etc/csh.cshrc
endif
unsetenv _PS_OLD _PS_START
# The system's files have run with our directory as HOME, and may have put it in the path, which outlives it.
set _ps_kept = ()
foreach _ps_place ($path:q)
  if ($_ps_place:q !~ *promptssh.*) set _ps_kept = ($_ps_kept:q $_ps_place:q)
end
set path = ($_ps_kept:q)
if ($_PS_BIN:q != "") set path = ($path:q $_PS_BIN:q)
if (-r ~/.tcshrc) then
  source ~/.tcshrc
else if (-r ~/.cshrc) then
  source ~/.cshrc
endif
foreach _ps_name ($_PS_NAMES)
  which $_ps_name >&/dev/null
  if ($status || $_ps_name == promptssh) alias $_ps_name '\env' '_PS_UP=$status' /bin/sh -c \''eval "$_PS_CALL"'\' $_ps_name
end
# A script could not tell `why` the last status.
if (" $_PS_NAMES " =~ *" why "* && "`alias why`" == "") alias why '\env' '_PS_UP=$status' /bin/sh -c \''eval "$_PS_CALL"'\' why
unset _ps_name _ps_kept _ps_place
if ($PATH:q !~ *$_PS_BIN:q*) set path = ($path:q $_PS_BIN:q)
# .login is still to come, and often sets the path. This runs before the first prompt, or a second later
# if the minute has only just begun: tcsh rounds the time down to the minute, and runs what is overdue.
if ($?loginsh && -r ~/.login) sched +0:00 eval 'if ($PATH:q !~ *$_PS_BIN:q*) set path = ($path:q $_PS_BIN:q)'
