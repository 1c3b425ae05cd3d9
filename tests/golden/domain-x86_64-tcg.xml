<domain type="qemu" xmlns:qemu="http://libvirt.org/schemas/domain/qemu/1.0">
 <name>yard-test</name>
 <memory unit="MiB">4096</memory>
 <memoryBacking>
  <source type="memfd"/>
  <access mode="shared"/>
 </memoryBacking>
 <vcpu>2</vcpu>
 <features>
  <acpi/>
  <tcg>
   <tb-cache unit="MiB">128</tb-cache>
  </tcg>
 </features>
 <cpu mode="maximum" migratable="on">
  <feature policy="disable" name="vmx"/>
  <feature policy="disable" name="svm"/>
  <feature policy="disable" name="la57"/>
  <feature policy="disable" name="erms"/>
  <feature policy="disable" name="fsrm"/>
 </cpu>
 <os>
  <type arch="x86_64" machine="pc">hvm</type>
  <kernel>/cache/kernel</kernel>
  <initrd>/cache/initrd</initrd>
  <cmdline>console=ttyS0 quiet panic=-1 audit=0 cryptomgr.notests transparent_hugepage=madvise page_reporting.page_reporting_order=2 systemd.show_status=error systemd.unit=multi-user.target lsm=landlock,yama cgroup_favordynmods=true rcupdate.rcu_expedited=1 nowatchdog mitigations=off tsc=reliable no_timer_check init_on_alloc=1 maxcpus=1</cmdline>
 </os>
 <on_reboot>destroy</on_reboot>
 <clock offset="utc">
  <timer name="hpet" present="no"/>
 </clock>
 <devices>
  <emulator>/run/emulator</emulator>
  <disk type="file" device="disk">
   <driver name="qemu" type="qcow2" cache="unsafe" discard="unmap" error_policy="report"/>
   <source file="/run/m/system.qcow2"/>
   <backingStore type="file">
    <format type="qcow2"/>
    <source file="/cache/template/system.qcow2"/>
    <backingStore type="file">
     <format type="qcow2"/>
     <source file="/cache/image/system.qcow2"/>
     <backingStore/>
    </backingStore>
   </backingStore>
   <target dev="vda" bus="virtio"/>
  </disk>
  <disk type="file" device="disk">
   <driver name="qemu" type="qcow2" cache="writeback" discard="unmap" error_policy="report"/>
   <source file="/a &quot;b&quot; &lt;c&gt; &amp; 'd'/data.qcow2"/>
   <backingStore/>
   <target dev="vdb" bus="virtio"/>
  </disk>
  <controller type="usb" model="none"/>
  <controller type="virtio-serial" ports="4"/>
  <serial type="unix">
   <source mode="bind" path="/run/m/yard-test/vm/console.sock"/>
  </serial>
  <channel type="unix">
   <source mode="bind" path="/run/m/yard-test/vm/control.sock"/>
   <target type="virtio" name="yard.0"/>
  </channel>
  <channel type="unix">
   <source mode="bind" path="/run/m/yard-test/vm/egress.sock"/>
   <target type="virtio" name="yard.1"/>
  </channel>
  <channel type="unix">
   <source mode="bind" path="/run/m/yard-test/vm/replay.sock"/>
   <target type="virtio" name="yard.2"/>
  </channel>
  <memballoon model="virtio" freePageReporting="on"/>
 </devices>
 <qemu:commandline>
  <qemu:arg value="-incoming"/>
  <qemu:arg value="defer"/>
  <qemu:env name="YARD_JAIL_SPEC" value="/run/m/hypervisor.json"/>
 </qemu:commandline>
 <qemu:capabilities>
  <qemu:del capability="cpu-unavailable-features"/>
 </qemu:capabilities>
</domain>
