import assert from "node:assert/strict";
import { destroys } from "./destructive.ts";

Deno.test("a command that destroys something is told, however it is wrapped", () => {
  for (
    const [command, harm] of [
      ["sudo -u www rm -rf /srv/cache", /deletes files \(rm\)/],
      ["find /var/log -name '*.gz' -mtime +30 -delete", /deletes files/],
      ["find . -type f -exec /bin/rm {} +", /deletes files/],
      ["ls | xargs -r -n 1 rm", /deletes files/],
      ['for f in *.tmp; do [ -f "$f" ] && shred "$f"; done', /deletes files/],
      ["sudo sh -c ': > /var/log/syslog'", /overwrites \/var\/log\/syslog/],
      ["echo x | sudo tee /etc/motd", /overwrites \/etc\/motd/],
      ['echo "$(timeout 5 truncate -s 0 big.log)"', /cuts a file short/],
      ["dd if=image.iso of=/dev/sdb bs=4M", /overwrites a disk/],
      ["rsync -av --delete a/ b/", /deletes files/],
      ["sed -i 's/a/b/' f", /in place/],
      ["git reset --hard origin/main", /discards/],
      ["git clean -fdx", /discards/],
      ["git push --force origin main", /rewrites/],
      ["docker system prune -af", /deletes containers/],
      ["docker rm -f $(docker ps -aq)", /deletes containers/],
      ["sudo -u postgres psql -c 'DROP TABLE users'", /database/],
      ["docker compose exec -u redis cache redis-cli flushall", /database/],
      ["kubectl -n shop exec -it web -c app -- sh -c 'rm -r /data'", /deletes files/],
      ["ssh -p 2222 db1 'sudo rm -r /data'", /deletes files/],
      ["crontab -r", /crontab/],
      ["sudo iptables -F && sudo reboot", /firewall.*, and restarts/],
      ["journalctl --vacuum-time=2d", /deletes logs/],
      ["sudo systemctl stop nginx", /stops a service/],
    ]
  ) assert.match(destroys(command) ?? "", harm, command);
});

Deno.test("a command that only looks, adds or mentions such things is not", () => {
  for (
    const command of [
      "du -xh / 2>/dev/null | sort -h | tail",
      "grep -r 'rm -rf' /etc/cron.d >/dev/null 2>&1",
      "echo done >>notes | tee -a log",
      "docker run --rm alpine ls",
      "rsync -avn --delete a/ b/",
      "sed -i.bak 's/a/b/' f",
      "docker exec db grep rm notes",
      "ssh -l kill reboot",
      "sed -n 1p f",
      "kill -0 12",
      "crontab -l",
      "systemctl status nginx",
      "# rm cannot do that",
      "awk '$3 > 100' f",
      "find / -size +1G",
    ]
  ) assert.equal(destroys(command), undefined, command);
});
